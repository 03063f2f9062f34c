version: 1
name: w
target: {os: windows}
resources:
  - environment: {name: a, scope: user, set: {A: "%B%"}, append: {Path: ['C:\a']}}
  - file: {path: 'C:\a\b', content: c}
