who: chart
replicas: 1
unset: null
nested: {a: chart, b: chart}
list: [chart]
extra: {enabled: false}
