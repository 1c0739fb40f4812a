helmGlobals: {chartHome: ..}
helmCharts:
  - {name: chart, releaseName: inflated}
