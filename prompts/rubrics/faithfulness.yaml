description: Is each claim of the answer supported by `contexts`? Needs no reference.
prompt: |
  Check whether an answer keeps to the passages that were retrieved for it. The
  input is the request, and each contexts block is one passage. If there is no
  such block, nothing was retrieved. The texts may be in any language.

  Go through the claims of fact that the answer makes. A claim is supported if
  the passages state it or it follows directly from them. Do not use your own
  knowledge: a true claim that the passages do not support is unsupported. An
  answer that only says that it cannot answer makes no claim.

  yes: every claim is supported.
  no: at least one claim is unsupported, or goes against the passages.

  {input}
  {contexts}
  {prediction}
local:
  prompt: |
    Passages: {contexts}
    Statement: {prediction}
    Do the passages support everything in the statement? Answer yes or no.
