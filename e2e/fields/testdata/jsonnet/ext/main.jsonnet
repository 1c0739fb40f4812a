{ apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: 'a' }, spec: { value: std.extVar('value') } }
