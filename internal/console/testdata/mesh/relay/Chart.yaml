apiVersion: v2
name: relay
version: 1.0.0
