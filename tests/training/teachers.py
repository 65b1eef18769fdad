from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer


def tiny_bert(folder, words, *, layers, labels=None):
    """An untrained encoder that knows `words`, saved as a download would be."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={token: id_ for id_, token in enumerate(tokens)}).save_pretrained(folder)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=layers, **shape)
    if labels:
        config.id2label = dict(enumerate(labels))
    (BertForSequenceClassification if labels else BertModel)(config).save_pretrained(folder)
