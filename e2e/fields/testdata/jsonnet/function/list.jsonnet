function(value='default') [
  { apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: name }, spec: { value: value } }
  for name in ['a', 'b']
]
