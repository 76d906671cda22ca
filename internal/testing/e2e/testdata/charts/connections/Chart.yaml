apiVersion: v2
name: connections
version: 1.0.0
description: A credential in connection strings, built by the chart and by the kubelet.
