nested: {b: root}
