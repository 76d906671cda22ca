apiVersion: v2
name: url
version: 1.0.0
description: One variable and one URL.
