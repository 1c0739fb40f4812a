#@ load("@ytt:data", "data")
#@ megabytes = 512 if data.values.env == "prod" else 128
resources:
  requests:
    memory: #@ "{}Mi".format(megabytes)
  limits:
    memory: #@ "{}Mi".format(2 * megabytes)
