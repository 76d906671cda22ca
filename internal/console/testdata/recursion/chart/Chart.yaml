apiVersion: v2
name: recursion
version: 1.0.0
