resources:
  - database.yaml
secretGenerator:
  - name: mail
    envs: [mail.env]
