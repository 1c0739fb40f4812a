who: null
nested: {a: null}
new: null
