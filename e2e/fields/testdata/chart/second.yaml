who: second
nested: {a: second, c: second}
