apiVersion: v1
kind: Secret
metadata:
    name: db
stringData:
    password: ENC[AES256_GCM,data:401TK3BfOnaGwbnEfGI=,iv:sKfpa8ycjHXZrmYQqKOr7P2W17xz+XoVl8J7YSS4Swc=,tag:sx3DXV+vcSb3B6+JZaiNrw==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBPM3NTcVVLS2I4S0RTSlZT
            RUt0ZStHVklEVkRQeTJoNERIUDdTVmIwcUhrCmlmWUFYWm1QZ09YTmZtRjBXYTFH
            UTBSbHlpaE4velNlQUE5Vm14eUUzaWcKLS0tIHlXTWRwYkFQUnhvbnVzQnBMa2Fy
            d2VpeWZ0cnc2Z21xZmdvVXdncHpLQUUKLSMND/IFxQqwEsfdejNHlp6g7di3nPaY
            VWT2U31PkkcrpOLpVCCqFUDRI7CKvquFjeRnZ75KehgfdsOUL3CaIg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1xlr6w6yap00rdc9ztq26gavm9d5hkgtr295fkj8lmxg359yweycqh0x5kq
    encrypted_regex: ^stringData$
    lastmodified: "2026-12-31T07:34:48Z"
    mac: ENC[AES256_GCM,data:+vh/N3EwNEjt8/5tDrYvU9cKyvMILkBPfwjQdRi+iNLS8fVgElNYRxiCCmXHjXbDjbNGoHCD/QIAMEUiNVVh/fBHCDHgBivJ9gmSQdmvHtJnSHTHKW7zuz8or6HnoTTD9fog+9XKSaMb+M6pOGkn1wcDv0L0LAkAyi0k3UldajM=,iv:kDq2YMUt3unmq06CLpjH+IMNN6PQEY9wIGsgDaSm/yU=,tag:eWo/qASOCDuUNH+YHDhVvg==,type:str]
    mac_only_encrypted: true
    version: 3.13.3
