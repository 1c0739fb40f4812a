apiVersion: v2
name: web
description: A web server, shared by several examples
version: 1.0.0
