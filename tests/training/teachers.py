from transformers import BertConfig, BertModel, BertTokenizer


def tiny_bert(folder, words, *, layers):
    """An untrained encoder that knows `words`, saved as a download would be."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={token: id_ for id_, token in enumerate(tokens)}).save_pretrained(folder)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=layers, **shape)
    BertModel(config).save_pretrained(folder)
