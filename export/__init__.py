"""From a trained CNN and SVM to a checked bundle."""
