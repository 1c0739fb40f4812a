who: first
nested: {a: first}
list: [first]
