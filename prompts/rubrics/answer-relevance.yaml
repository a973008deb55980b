description: Does the answer address the request, from 1 to 5? Needs no reference.
prompt: |
  Grade how well an answer addresses the request in the input. Do not judge
  whether it is true: a wrong answer to the right question is relevant. Length
  earns nothing. The texts may be in any language.

  5: addresses all that was asked, and little else.
  4: addresses the main point, with a small gap or some matter that was not asked for.
  3: addresses a part of the request, or buries the answer in other matter.
  2: is on the subject, but does not address the request.
  1: is off the subject, or declines to answer.

  {input}
  {prediction}
scale: [1, 5]
local:
  prompt: |
    Request: {input}
    Response: {prediction}
    Does the response address the request? Answer yes or no.
  verdicts: {yes: 1, no: 0}
