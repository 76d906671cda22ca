apiVersion: v2
name: scripts
version: 1.0.0
description: A credential in shell scripts. Each prints it.
