shared: ENC[AES256_GCM,data:vay+PrsBV+Mfha/uqL8p,iv:Z5TLtsZelAOOU2x451P9XjOZX8AmBUSPSThp71t34BM=,tag:vQTa90MDxDoDdZxET2z6ZQ==,type:str]
sops:
    key_groups:
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAwcXh6azZBcTUrOEpHRUox
                dWNMNmt1N2pUWURuWXA2ZURtd0RXcHdsYnc0Cnoya1VSNm95eEI2c3p0NHc2VXZF
                QlBWY0RHTEI0d09KTFh6OTNOK2kyUkkKLS0tIGQvQmlEQkk1aWJQNkFhMjFTN3hJ
                NDQrTFlkcmxjVzNNOTIxL3JJNitUcGsKe7ekXjo+PZWv5OFrRTNQnlKYrI90LJkw
                rA/0ecjWooo9qoPgakdOFuOkitaktgoKgmxNpz4RIO9GuI3D9nzNWLA=
                -----END AGE ENCRYPTED FILE-----
              recipient: age1xlr6w6yap00rdc9ztq26gavm9d5hkgtr295fkj8lmxg359yweycqh0x5kq
          hc_vault: []
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA4V09KTGNBRU9zbGpNRjAw
                SW02aEduRzRWMHB0RkRjUXcyRXVFMTl2cDBzCklGbVVDaGh0S000dnV6NVhER2Zn
                VE1kb1h0RHZ2WERBbDIrbEZvTVdqN2MKLS0tIEhNWDRuSEtLdUJ3VXlvUld0RHEw
                RXZLbHhPVm04WWNZUC9LMEFITExnL0kKleaKr3yU23LX13pwJgziFtxhbuFP43qd
                YTx2uawPkvuGRcO/gkAJ5xN6EuYe3I38KVEx7M7cg9GSKYQvRla1jBw=
                -----END AGE ENCRYPTED FILE-----
              recipient: age18dxfdrrlt3cyrs2at6n7e7avr0mneawkcve3pwlswtd2hccje50suhev5f
          hc_vault: []
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBLL0RmZlZTZzRyQVNtSlNw
                N1FiVTM5dzlLL3F3WWh0L3NseDEveCtuVzE0Cm96cnhFL0ozMEdLQkxEU1NtSlJa
                YjNvekQ3ckliTVcwMFNYUzUzYVRiaUkKLS0tIFBIdHVxYnh5Y0FhSXFWbmMxM0Yz
                QVhrczBwUjZNN0lLR2pNZXlYTFA5M00KXDDknpY7/Avb2ASRbRhszSihzEQ3a8kU
                AnZnsvE78dXIEfg6qKP+cnHD8TlrbF9aCWq7kPcu9aV+8itpgZ5HwK8=
                -----END AGE ENCRYPTED FILE-----
              recipient: age1503jaeulzsga96dwc6dn59tdavktpseqhj0t956l525ul88qr46sx0lcql
          hc_vault: []
    lastmodified: "2026-12-31T07:34:48Z"
    mac: ENC[AES256_GCM,data:3W7ZH0wwy3jrnxsnPsT6X9adOfjmoAi+95RPEhkLXMvu7CjvLc3EdVa1elh+l8BywnenKSaoWzM47NwEd+1PG2ur6xyi1SexCSYiMhAADIGczrhOQfl4bLTkfnfv1rhVzBHcxNotRZ9hN79Nl2rnLSo6lYtTB5larwi48YZx1tQ=,iv:hWxicYgK09TQmm5nqGWsf4PgsRNIEPrQ1g7vG9FTrQY=,tag:4bVYfjNY/i22Q2iBw3hNTA==,type:str]
    shamir_threshold: 2
    unencrypted_suffix: _unencrypted
    version: 3.13.3
