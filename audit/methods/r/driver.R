# Calls a study's function on each table in a file, and writes its results to another. calling.py is the other end.
local(envir = new.env(parent = baseenv()), {
  files <- commandArgs(TRUE)
  given <- file(files[1], "rb")
  count <- function() readBin(given, "integer", size = 4, endian = "little")
  texts <- function() {
    found <- vapply(seq_len(count()), function(i) rawToChar(readBin(given, "raw", count())), "")
    Encoding(found) <- "UTF-8"
    found
  }
  column <- function(name) {
    kind <- texts()
    values <- readBin(given, "double", count(), endian = "little")
    values[is.nan(values)] <- NA
    switch(kind,
      factor = structure(as.integer(values), levels = texts(), class = "factor"),
      text = texts()[as.integer(values)],
      truth = as.logical(values),
      time = .POSIXct(values, "UTC"),
      values
    )
  }
  columns <- function() sapply(texts(), column, simplify = FALSE)

  written <- function(value) {
    if (is.null(value)) return(c("missing", ""))
    if (!is.atomic(value) || length(value) != 1) return(c("other", ""))
    if (is.double(value) && is.nan(value)) return(c("number", "NaN"))
    if (is.na(value)) return(c("missing", ""))
    if (is.logical(value)) return(c("truth", as.character(value)))
    if (is.numeric(value)) c("number", sprintf("%a", as.double(value))) else c("text", as.character(value))
  }
  mapping <- function(values) {
    entries <- lapply(seq_along(values), function(i) c(names(values)[i], written(values[[i]])))
    c(sprintf("%d", length(values)), unlist(entries))
  }

  target <- texts()
  requests <- lapply(seq_len(count()), function(i) list(seed = count(), data = list2DF(columns()), more = columns()))
  close(given)
  # The order of text decides a factor's reference level, and must not depend on the machine.
  Sys.setlocale("LC_COLLATE", "C")
  code <- parse(text = readLines(target[1], encoding = "UTF-8", warn = FALSE), encoding = "UTF-8")
  # Each table starts afresh, so that its results do not depend on those before it.
  replies <- lapply(requests, function(request) {
    rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
    set.seed(request$seed)
    for (step in code) eval(step, globalenv())
    analysis <- get(target[2], globalenv(), mode = "function")
    data <- request$data
    found <- do.call(analysis, c(list(quote(data)), request$more))
    if (is.null(names(found))) stop("It returned no named list.", call. = FALSE)
    mapping(as.list(found))
  })

  packages <- Filter(function(name) !identical(utils::packageDescription(name)$Priority, "base"), loadedNamespaces())
  versions <- lapply(sort(packages), function(name) unname(getNamespaceVersion(name)))
  names(versions) <- sprintf("R:%s", sort(packages))
  words <- c(unlist(replies), mapping(c(list(R = as.character(getRversion())), versions)))
  writeBin(unlist(lapply(enc2utf8(words), function(word) c(charToRaw(word), as.raw(0)))), files[2])
})
