# Fetch a study's measures and a run's folds through the API, and fit a model of your own on the same folds.
#
# Rscript examples/analysis.R URL STUDY RUN, with a token in LOQUELA_TOKEN. It needs the package httr.

arguments <- commandArgs(trailingOnly = TRUE)
base <- sprintf("%s/api/studies/%s/", arguments[1], arguments[2])
token <- httr::add_headers(Authorization = paste("Bearer", Sys.getenv("LOQUELA_TOKEN")))

fetch <- function(path, ...) {
  repeat {
    response <- httr::GET(paste0(base, path), token, query = list(format = "csv", ...))
    if (httr::status_code(response) != 202) break # 202: the samples are still being measured
    Sys.sleep(1)
  }
  text <- httr::content(response, "text", encoding = "UTF-8")
  if (httr::http_error(response)) stop(text)
  read.csv(text = sub("^\ufeff", "", text))
}

measures <- fetch("measures/language-sample", by = "participant")
print(aggregate(mlu_words ~ group, measures, mean))

folds <- fetch(sprintf("runs/%s/folds", arguments[3]))
people <- merge(measures, folds[folds$repetition == 1, ], by = "participant")
people$observed <- factor(people$observed)
for (fold in unique(people$fold)) {
  held_out <- people$fold == fold
  model <- glm(observed ~ mlu_words + different_words, binomial, people[!held_out, ])
  people$predicted[held_out] <- levels(people$observed)[1 + (predict(model, people[held_out, ]) > 0)]
}
cat(sprintf("Held-out accuracy in %d people: %.2f\n", nrow(people), mean(people$predicted == people$observed)))
