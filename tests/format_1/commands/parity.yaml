kind: choice
data: sums.jsonl
template: "Number: {answer}\nParity:"
label: odd
labels: {false: even, true: odd}
metrics: [accuracy, mcc]
