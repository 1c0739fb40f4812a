open: a
# sops:enc
closed:
    inner: b
also: c
