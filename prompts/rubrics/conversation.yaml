description: How good is one turn of a conversation, from 1 to 10? Uses a reference if there is one.
prompt: |
  Grade an assistant's answer in a conversation. Any conversation blocks are the
  earlier messages, in order. The input is the user's latest message, and the
  answer is the assistant's reply to it. Grade that reply alone, and read the
  earlier messages only to understand what is asked.

  What counts most is that the answer is correct and does what the user asked,
  in the language that the user expects. After that come depth, clarity and,
  where the request calls for it, imagination. Length alone earns nothing. If
  there is a reference, it is a good answer to the latest message: check the
  answer's facts and results against it. Other wording or another valid method
  is as good.

  9 or 10: correct and complete, with little or nothing to improve.
  7 or 8: correct and useful, with small gaps or slips.
  5 or 6: useful in part, with a real gap, or an instruction not followed.
  3 or 4: has a serious error, or does little of what was asked.
  1 or 2: wrong, off the subject, or not readable.

  {conversation}
  {input}
  {references}
  {prediction}
scale: [1, 10]
optional: [conversation, references]
local:
  # A local judge is read by its next word, and "1" is also how "10" starts.
  prompt: |
    Earlier messages, if any: {conversation}
    Request: {input}
    A good response, if one is known: {references}
    Response: {prediction}
    Is the response correct and helpful? Answer yes or no.
  verdicts: {yes: 1, no: 0}
