text: {from: file}
