description: Do the `contexts` hold what the request needs, from 1 to 5? Needs no reference.
shows_answer: false
prompt: |
  Grade the passages that a search found for the request in the input. Each
  contexts block is one passage. If there is no such block, nothing was found.
  The texts may be in any language.

  5: the passages hold all that is needed to answer, and most of them are useful.
  4: they hold all that is needed, among passages that are mostly of no use.
  3: they hold a part of what is needed.
  2: they are on the subject, but do not help to answer.
  1: they are off the subject, or nothing was found.

  {input}
  {contexts}
scale: [1, 5]
local:
  prompt: |
    Question: {input}
    Passages: {contexts}
    Do the passages help to answer the question? Answer yes or no.
  verdicts: {yes: 1, no: 0}
