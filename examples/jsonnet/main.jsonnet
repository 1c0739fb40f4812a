local web = import 'web.libsonnet';

function(replicas) web(std.extVar('app'), 'nginx:1.29', replicas)
