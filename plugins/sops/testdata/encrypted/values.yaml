#ENC[AES256_GCM,data:mXtGICMEnl/P8d0VIA==,iv:fCAYRijNl4OhABejECKVK+t3vFeJmqZaL5044vi/89Q=,tag:1AGt1J4lZH++gBd6rglyRw==,type:comment]
database:
    password: ENC[AES256_GCM,data:NomFIrAS9yfSLYhkAZA=,iv:AEuit/XkAjTfLbPjrNpxFX14v2RUqdXqXpqHfWyOQW4=,tag:2kKSObwPMMR46UQSJQo1aw==,type:str] #ENC[AES256_GCM,data:SHqeXQjD2onVkY/2ASO3,iv:s2LIJyjKtOfbESkM2vXuH1PWmJFptuvFR41Oui9R2yA=,tag:EoghxjvhhiPWoXDsW/Vnqw==,type:comment]
    port: ENC[AES256_GCM,data:WkF7wQ==,iv:2wafY9ynRkVg5PKa8DkA+Rp+3wF1vMF6UNvBgaSma8g=,tag:mmIRxbMZhvGhD+bDiB9h7w==,type:int]
    ratio: ENC[AES256_GCM,data:2J0zpQ==,iv:iVXtXC2JpqMbOZow51vWKGttufDovW+tzqO6atwItDU=,tag:Jih9URXGO08YdocI07RSVg==,type:float]
    tls: ENC[AES256_GCM,data:k6L0qQ==,iv:s8Uw+lmxGZ2GuBLBz+MwAg8+lE8Q2ALrkXkDuLpxi0A=,tag:MP6OBweGQskBaZ/ZYrIwXQ==,type:bool]
    since: ENC[AES256_GCM,data:GRNtMd7fTKFZm89vV+gOfSOYZME=,iv:4jJMUIULEx2d3pTB5TAAanSd6rDnPBPhQG9mt/HitQw=,tag:5lKev73yg2qwyizCyMz87w==,type:time]
    pin: ENC[AES256_GCM,data:u0Y8Jg==,iv:fT+BuTVsFNXn3+u04OaagxSsNXZEzEkMdyareOTDmm8=,tag:3BVkHQWhoBFnm1Tg84fFEg==,type:str]
    empty: ""
    nothing: null
    host_unencrypted: db.example.com
hosts:
    - ENC[AES256_GCM,data:Dy1PfMkg5Tc0LQ==,iv:jb9eKa2qsoqnkv9OA6RFEIR/DpjihaIzltNO35eQiTc=,tag:OWdzxXT8T9xfyUQQKmDt5w==,type:comment]
    - ENC[AES256_GCM,data:eSZe,iv:FV0/yDNZYoI9bMF3bs1asNPrsg9SbsA9orXIWBIXptM=,tag:E5shBQVgR35LfKCgSwLKvA==,type:str]
    - name: ENC[AES256_GCM,data:g6ie,iv:3Qw9zmU94T83nEp0djJM3kFaLNVPq05/xlrInq7eCI8=,tag:ESJv7l2iIOHl9i7fF/hgwg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBRNGdXWC83TitVWlNSaEl5
            NGdpd3k3Z085NTlrY0g1eWpYelVYdnhid3k0ClNMNVdBNHNaWTEwLzgxV3cyclIr
            NlViaDBueTBJTWE2K3ZpNGpVQTdCdUkKLS0tIDVEOVpIWVBJUkdxRzJhdlpvMDNj
            enRlb1VjbmJRYnAwTTR0cEMyYnA2b1UKVXBAOV4uNVO9Lf8IGHVl3BIp2yYG27/a
            eQ8MqaLgiYKFcgyIyBZwftmxLY/SeBWiSmeY/j4BHhQ8AuZbb1/Eqw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1xlr6w6yap00rdc9ztq26gavm9d5hkgtr295fkj8lmxg359yweycqh0x5kq
    lastmodified: "2026-12-31T07:34:47Z"
    mac: ENC[AES256_GCM,data:Z/EsK21oLH9sJSzvL667KBpoMmbeDxkOOMqUonFJ6YYYc0c2cXBUPwc8x08MFgXP5bgY6U/R+reOyToCbcYUhzSCflrlqSoG7rfMEd/2Jm4GS9UIg93hkE2sInocmh9f+Cefj8Zd2npiekpzVCu0EGpB0kOyEW+zDA8SIXMt2hg=,iv:+UUw7NMDXbbWgPl0JpFByCKacz0ur7b4d4EaSAdvv6M=,tag:ZsPUVQjgh1RxqQou2pG0EQ==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.3
---
second: ENC[AES256_GCM,data:Cj7QGQ8H6yP9Mg==,iv:ju5qCFMpIBTZo5Y8exVH5FlbU3dH+1KHAvnl14mjRss=,tag:+ZFNMeWk8MljPhZdf0pMBg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBRNGdXWC83TitVWlNSaEl5
            NGdpd3k3Z085NTlrY0g1eWpYelVYdnhid3k0ClNMNVdBNHNaWTEwLzgxV3cyclIr
            NlViaDBueTBJTWE2K3ZpNGpVQTdCdUkKLS0tIDVEOVpIWVBJUkdxRzJhdlpvMDNj
            enRlb1VjbmJRYnAwTTR0cEMyYnA2b1UKVXBAOV4uNVO9Lf8IGHVl3BIp2yYG27/a
            eQ8MqaLgiYKFcgyIyBZwftmxLY/SeBWiSmeY/j4BHhQ8AuZbb1/Eqw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1xlr6w6yap00rdc9ztq26gavm9d5hkgtr295fkj8lmxg359yweycqh0x5kq
    lastmodified: "2026-12-31T07:34:47Z"
    mac: ENC[AES256_GCM,data:Z/EsK21oLH9sJSzvL667KBpoMmbeDxkOOMqUonFJ6YYYc0c2cXBUPwc8x08MFgXP5bgY6U/R+reOyToCbcYUhzSCflrlqSoG7rfMEd/2Jm4GS9UIg93hkE2sInocmh9f+Cefj8Zd2npiekpzVCu0EGpB0kOyEW+zDA8SIXMt2hg=,iv:+UUw7NMDXbbWgPl0JpFByCKacz0ur7b4d4EaSAdvv6M=,tag:ZsPUVQjgh1RxqQou2pG0EQ==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.3
