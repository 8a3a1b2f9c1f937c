temporal: true
