nameSuffix: -dev
