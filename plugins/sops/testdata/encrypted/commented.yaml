open: a
# sops:enc
closed:
    inner: ENC[AES256_GCM,data:CA==,iv:EAtZNH2HdOmY3Q41kGMCgWJHeoW+bk5KnXKYNRB/04c=,tag:9KUoZY2gSRGphoHBHy9GpQ==,type:str]
also: c
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBvU0laWUFoRkZ2emh2b3o0
            cEJDaDJiZCtNU3I0NTQxSVBRZm5Bb2o1UW1zCnRkMmpkZThmZmxCa3NYcml0TWND
            cGtIbGgwK0w2VjR6MnZ0QnBlNDAzMHcKLS0tIEROamNYVGdPYnhMakJSTi9IR0xj
            dG1oYjJvRHdXMXA4S0UxeThiOC8ydzQKAqpQXsjaTdPS1n/1BcKrQdIjHv6RnzjZ
            ALnz01w7poM94YPEHrwu83xVNnUXUQsky4ti8MdMao33oGLCqtg+lw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1xlr6w6yap00rdc9ztq26gavm9d5hkgtr295fkj8lmxg359yweycqh0x5kq
    encrypted_comment_regex: sops:enc
    lastmodified: "2026-12-31T07:34:48Z"
    mac: ENC[AES256_GCM,data:MILVBdz6QxSVr0tt/tbTYD3A3/ebOiPw4xKkJBlK8ZwIItnEdhKuufVp/RmDD+/Bd09F3fOL23pY3HP8RVrwczXYykgzh3lAVqhYRq/gkL6qORreelGdDyl419eH4kJcHEAZOaup9xjksH3FF/s2wuqLyPLWJrXLK1rA+LpTfIg=,iv:0JwjFJx6cB4SHZ7eYLXyf8H7e3iV7GBgNW13wVP+wro=,tag:vY1QqsGhy3tbNGn6eOKf5w==,type:str]
    version: 3.13.3
