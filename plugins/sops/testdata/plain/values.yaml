# the database
database:
    # rotated yearly
    password: hunter2-secret
    port: 5432
    ratio: 0.25
    tls: true
    since: 2024-01-02T03:04:05Z
    pin: "0123"
    empty: ""
    nothing: null
    host_unencrypted: db.example.com
hosts:
    # the first
    - one
    - name: two
---
second: |
    two
    lines
