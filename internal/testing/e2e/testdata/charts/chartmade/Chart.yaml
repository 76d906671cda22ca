apiVersion: v2
name: chartmade
version: 1.0.0
description: Values that a chart makes up on every render.
