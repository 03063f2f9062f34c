galaxy_info:
  description: Reviews a provision recipe's plans, and rolls it out
dependencies: []
