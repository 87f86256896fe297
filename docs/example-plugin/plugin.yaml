name: line-counter
version: "1"
description: An example. Adds the number of lines to each terminal result.
