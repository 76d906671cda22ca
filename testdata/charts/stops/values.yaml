use: ""
