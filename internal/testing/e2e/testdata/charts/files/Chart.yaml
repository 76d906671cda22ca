apiVersion: v2
name: files
version: 1.0.0
description: A credential in a file of each syntax, and in syntaxes within others.
