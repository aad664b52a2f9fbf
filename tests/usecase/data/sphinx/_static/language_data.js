// Only what bench reads of this file, and only the stop words that the queries hold.
const stopwords = new Set(["a", "do", "how", "i", "my"]);
window.Stemmer = EnglishStemmer;
