creation_rules:
  - path_regex: \.yaml$
    encrypted_regex: ^(data|stringData)$
    age: age1vnyz48qml8qcxwrvx5ld9xx327rr0kxrnunfzyc0l8y27mdk7a8s77vtf2
  - age: age1vnyz48qml8qcxwrvx5ld9xx327rr0kxrnunfzyc0l8y27mdk7a8s77vtf2
