"""Model-written rows in each task's published schema, each with the answer that is right for it."""

import json

SENTENCES = [
    ("Hier, nous <...> au marché.", ["sommes allés", "avons allé", "irons", "aller"]),
    ("Il faut que tu <...> tes devoirs.", ["fasses", "fais", "feras", "faire"]),
    ("Ces fleurs sont <...>.", ["belles", "beau", "belle", "beaux"]),
    ("Si j'avais le temps, je <...> ce livre.", ["lirais", "lirai", "lisse", "lu"]),
    ("C'est la ville <...> je suis né.", ["où", "que", "dont", "qui"]),
    ("Elle habite <...> Portugal.", ["au", "en", "à", "aux"]),
    ("Mes amis <...> en retard.", ["sont", "est", "sommes", "êtes"]),
    ("Je n'ai pas <...> pain.", ["de", "des", "une", "la"]),
]
ROWS = len(SENTENCES)
FRUIT = ["pomme", "poire", "prune", "pêche"]


def exam(n):
    question, (right, *answers) = SENTENCES[n % ROWS]
    answers.insert(n % 4, right)
    row = {f"answer{letter}": text for letter, text in zip("ABCD", answers, strict=True)}
    row |= {"question": question, "answer": "ABCD"[n % 4], "context": f"Lettre {n}."}
    return row, question.replace("<...>", right)


def fquad(n, impossible=False):
    spans = [] if impossible else [f"en {1900 + n}", str(1900 + n)]
    row = {
        "title": "Pont",
        "context": f"Le pont {n} date d'en {1900 + n}.",
        "question": f"De quand date le pont {n} ?",
        "answers": {"text": spans},
        "is_impossible": impossible,
    }
    return row, "Impossible" if impossible else spans[0]


def multifquad(n):
    row = {"context": f"{n} pommes et 2 poires.", "question": "Quels fruits ?"}
    return row | {"answers": {"text": [f"{n} pommes", "2 poires"]}}, f"{n} pommes, 2 poires"


def hellaswag(n):
    row = {
        "activity_label": "Cuisine",
        "ctx_a": f"[header] Faire {n} tartes [title] Peler les fruits.",
        "ctx_b": "ensuite PAUL",
        "endings": [f" coupe la {fruit}. [step] Fini." for fruit in FRUIT],
        "label": str(n % 4),
    }
    return row, f"coupe la {FRUIT[n % 4]}. Fini."


def french_arc(n):
    row = {"id": f"q{n}", "question": f"Fruit {n} ?", "choices": FRUIT, "answerKey": "ABCD"[n % 4]}
    return row, FRUIT[n % 4]


def english_arc(n):
    labels = ["1", "2", "3"] if n % 2 else ["A", "B", "C", "D"]
    choices = {"text": FRUIT[: len(labels)], "label": labels}
    row = {"id": f"q{n}", "question": f"Fruit {n}?", "choices": choices}
    return row | {"answerKey": labels[n % 3]}, FRUIT[n % 3]


def belebele(n):
    row = {f"mc_answer{place}": fruit for place, fruit in enumerate(FRUIT, 1)}
    row |= {"flores_passage": f"Verger {n}.", "question": " Quel fruit ? "}
    return row | {"correct_answer_num": str(n % 4 + 1)}, "ABCD"[n % 4]


def piqa(n):
    row = {"goal": f"Cut {n} apples", "sol1": "Use a knife", "sol2": "Use a saw", "label": n % 2}
    return row, ["Use a knife", "Use a saw"][n % 2]


def sciq(n):
    row = {f"distractor{place}": FRUIT[place] for place in (1, 2, 3)}
    row |= {"question": f"Which is fruit {n}?", "support": "  An orchard."}
    return row | {"correct_answer": FRUIT[0]}, FRUIT[0]


def coref(n):
    row = {"idx": n, "text": f"Ane {n} etorri da , eta hura pozik dago .", "label": n % 2}
    spans = {"span1_text": "Ane", "span1_index": 0, "span2_text": "hura", "span2_index": 7}
    return row | spans, ["ez", "bai"][n % 2]


def digikala(n):
    row = {"Text": f"نظر شماره {n % 5}", "Score": [10, 40, 60, 80, 100][n % 5], "Suggestion": 1}
    return row, ["افتضاح", "بد", "متوسط", "خوب", "عالی"][n % 5]


def labelled(label, words, *columns, **others):
    """Rows of free-text columns whose label takes each key of `words` in turn."""

    def make(n):
        key = list(words)[n % len(words)]
        row = {column: f"{column} {n}" for column in columns} | others
        return row | {label: key, "idx": n}, words[key]

    return make


def free_text(reference, *columns):
    def make(n):
        row = {column: f"le champ {column} de la ligne {n}" for column in (reference, *columns)}
        return row, row[reference]

    return make


def wmt14(into):
    def make(n):
        pair = {"en": f"I have bought {n} red apples.", "fr": f"J'ai acheté {n} pommes rouges."}
        return {"translation": pair}, pair[into]

    return make


def mt_bench(n):
    turns = [f"Combien font {n} et 1 ?", "Et le double ?"]
    row = {"question_id": n, "category": "math", "turns": turns, "reference": [f"{n + 1}", ""]}
    return row, f"{n + 1}"


def numbered(*words):
    return dict(enumerate(words))


YES_NO_MAYBE = {"e": "بله", "c": "خیر", "n": "نمیتوان نظر قطعی داد"}
RELATED = {"e": "مرتبط", "c": "نامرتبط", "n": "ارتباط منطقی وجود ندارد"}
POLARITIES = {"positif": "positif", "negatif": "négatif", "neutre": "neutre"}

# BasqueGLUE is in the Hub's layout here; GitHub's is in the reference data. For FarsInstruct, the
# answer is that of the first template.
MAKERS = {
    "frenchbench-fquad": fquad,
    "frenchbench-genq": lambda n: (fquad(n)[0], f"De quand date le pont {n} ?"),
    "frenchbench-multifquad": multifquad,
    "frenchbench-orangesum": free_text("summary", "text"),
    "frenchbench-trivia": free_text("Answer", "Question"),
    "frenchbench-grammar": exam,
    "frenchbench-vocab": exam,
    "frenchbench-hellaswag": hellaswag,
    "frenchbench-arc": french_arc,
    "frenchbench-belebele": belebele,
    "frenchbench-fquad2": lambda n: fquad(n, impossible=n % 2 == 1),
    "frenchbench-orangesum-title": free_text("summary", "text"),
    "frenchbench-reading": exam,
    "frenchbench-boolq": labelled("label", numbered("Non", "Oui"), "passage", "question"),
    "frenchbench-answerable": lambda n: (fquad(n, n % 2 == 1)[0], ["Oui", "Non"][n % 2]),
    "frenchbench-reviews": labelled("polarity", POLARITIES, "text", "topic"),
    "frenchbench-xnli": labelled(
        "label", numbered("vraie", "incertaine", "fausse"), "premise", "hypothesis"
    ),
    "frenchbench-opus": lambda n: ({"text": exam(n)[1]}, None),
    "frenchbench-wikitext": lambda n: (
        {"paragraph": f" Le pont ( {n} ) , à Saint @-@ Lô .\n"},
        None,
    ),
    "croissant-arc-easy": english_arc,
    "croissant-arc-challenge": english_arc,
    "croissant-hellaswag": hellaswag,
    "croissant-piqa": piqa,
    "croissant-sciq": sciq,
    "croissant-belebele": belebele,
    "croissant-flores-en-fr": free_text("sentence_fra_Latn", "sentence_eng_Latn"),
    "croissant-flores-fr-en": free_text("sentence_eng_Latn", "sentence_fra_Latn"),
    "croissant-wmt14-en-fr": wmt14("fr"),
    "croissant-wmt14-fr-en": wmt14("en"),
    "croissant-tico19-en-fr": free_text("targetString", "sourceString"),
    "croissant-tico19-fr-en": free_text("sourceString", "targetString"),
    "mt-bench-fr": mt_bench,
    "basqueglue-bec": labelled("label", numbered("negatiboa", "neutrala", "positiboa"), "text"),
    "basqueglue-vaxx": labelled("label", numbered("aurka", "neutrala", "alde"), "text"),
    "basqueglue-bhtc": labelled("label", {0: "Ekonomia", 3: "Gizartea", 11: "Zientzia"}, "text"),
    "basqueglue-coref": coref,
    "basqueglue-qnli": labelled("label", numbered("bai", "ez"), "question", "sentence"),
    "basqueglue-wic": labelled(
        "label", numbered("ez", "bai"), "word", "sentence1", sentence2="Iru&Atilde;±eko etxea . "
    ),
    "farsinstruct-paraphrase": labelled("label", {"1": "بله", "0": "خیر"}, "q1", "q2"),
    "farsinstruct-digikala": digikala,
    "farsinstruct-farstail": labelled("label", YES_NO_MAYBE, "premise", "hypothesis"),
    "farsinstruct-entailment": labelled("label", RELATED, "sent1", "sent2"),
}


def published_splits(task):
    """The test split and, where it is another, the split that shots come from."""
    make = MAKERS[task.name]
    splits = {task.data.test: [make(n)[0] for n in range(ROWS)]}
    if task.data.shots:
        splits[task.data.shots] = [make(n)[0] for n in range(ROWS, 3 * ROWS)]
    return splits


def right_answers(task):
    return [MAKERS[task.name](n)[1] for n in range(ROWS)]


def write_splits(splits, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for split, rows in splits.items():
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (folder / f"{split}.jsonl").write_text(lines, encoding="utf-8")
    return folder
