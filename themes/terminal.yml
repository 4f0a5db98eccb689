# The terminal's own colours, so it suits dark and light backgrounds alike.
plain: {}
dim: {dim: true}
heading: {bold: true}
key: {fg: cyan}
text: {}
number: {fg: magenta}
reference: {fg: yellow}
good: {fg: green}
warning: {fg: yellow}
error: {fg: red, bold: true}
added: {fg: green}
removed: {fg: red}
border: {dim: true}
focus: {fg: cyan, bold: true}
cursor: {reversed: true}
match: {bold: true, underlined: true}
badge: {fg: yellow, bold: true, reversed: true}
