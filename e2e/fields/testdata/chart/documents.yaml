who: first document
---
nested: {a: second document}
