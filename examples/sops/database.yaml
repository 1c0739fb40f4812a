apiVersion: v1
kind: Secret
metadata:
    name: database
stringData:
    password: ENC[AES256_GCM,data:3qxPiQivEylr72dEx7zdqU/8+Q==,iv:2TpQDkdUOLriH4ao+FDJDpO8s7OjeisV6b+0+a/3q3M=,tag:6YTCLm8F1PnSbTkHjfPRDA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBVYlN1cDJiSUY2eWZTUnBC
            d2VLZXpOZlRmcFlXZWhsZmxwUXhkOWR3UHlZCm1rSXh0cmhlSngzNmcvNmhXbXNN
            b01RZFRuUklEVTNQbkdQWE1ZeEREOFUKLS0tIHJRMzFUMHZIcWpocjVjS1lHWmhp
            WXVMdldTYWp6OHFUSzVjakJqSnVrSEUKsabiBQDvANV+BszHkHYGNIjqWRrhrRmu
            VhAQlyOz6xYACHdbpaniNegEV/YuF6V6RgkEjga9HVcdIX7LdY5UUw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1vnyz48qml8qcxwrvx5ld9xx327rr0kxrnunfzyc0l8y27mdk7a8s77vtf2
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-31T07:37:44Z"
    mac: ENC[AES256_GCM,data:aukkgfrVvD05t7gCA3aJO3nLDl5wfUhgiz2ODF4D+2pqrTH6DM8RGrwXO3yQeyqyc4gXlOPxa1IfuoFC93TnU/Alv1uJdyncRM8FD6smFVt9rbGBrurLhIPyngHm66mkvMw/LE8fuLQUmvavhZxi0z200Hy6pxDVJ1Chnn81f+k=,iv:AUN12f2PHd1oj3984S/5TtArU8Z4Q8pe7++TvCpm4bU=,tag:+WXcdhsFtyiOL3BR7tp40A==,type:str]
    version: 3.13.3
