shared: by three groups
