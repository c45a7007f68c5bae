# Makes an R function a lexsweep model. A script loads this with source(Sys.getenv("LEXSWEEP_R")).

# Standard output carries the protocol, so whatever the script prints goes to standard error.
sink(stderr())

# The function's arguments are the parameters, and their defaults give the types: 3L is an integer,
# 3 is real, and c("a", "b") is a choice if the function uses it as one value. It returns a named list
# or a data frame of measures. `series` names measures that are series even if they have one value,
# `unrepeatable` those that the seed does not determine, and `files` the parameters that are input files.
# An argument `checkpoint` without a default gets a list with the functions load(initial_state) and save(state).
# `bounds` gives c(low, high) for measures and parameters, by name.
lexsweep_model <- function(model, name = deparse(substitute(model))[1], version = 1L,
                           step = "step", series = character(), files = character(),
                           bounds = list(), unrepeatable = character()) {
  # jsonlite writes at most 15 digits.
  format_numbers <- function(x, is_list = TRUE) {
    items <- if (is.logical(x)) ifelse(is.na(x), '"NA"', tolower(x)) else
      sprintf(c('"%f"', "%.17g")[1 + is.finite(x)], as.numeric(x))
    text <- paste(items, collapse = ",")
    structure(if (is_list) paste0("[", text, "]") else text, class = "json")
  }
  send_message <- function(x) {
    # Evaluating x may run the model, so serialize it while output still goes to standard error.
    line <- jsonlite::toJSON(x, auto_unbox = TRUE, digits = NA, null = "null", json_verbatim = TRUE)
    while (sink.number() > 0) sink()
    cat("\n", line, "\n", sep = "")  # a child process may have left a line unfinished
    flush(stdout())
    sink(stderr())
  }

  # Returns every call in `code`, the outermost first.
  list_calls <- function(code) {
    if (!is.call(code)) return(list())
    c(list(code), unlist(lapply(Filter(is.call, as.list(code)), list_calls), recursive = FALSE))
  }
  # Whether the model uses `parameter` where R needs a single value.
  is_used_as_scalar <- function(parameter) {
    calls <- list_calls(body(model))
    find_calls <- function(operators) Filter(function(call) sub(".*::", "", deparse(call[[1]])[1]) %in% operators, calls)
    has_parameter <- function(call) length(call) > 1 && identical(call[[2]], as.name(parameter))
    matches <- Filter(has_parameter, find_calls(c("match.arg", "arg_match")))
    if (length(matches) > 0) return(!any(c("several.ok", "multiple") %in% names(matches[[1]])))
    is_rebound <- any(vapply(find_calls(c("<-", "=", "for")), has_parameter, TRUE)) ||
      any(vapply(find_calls("function"), function(call) parameter %in% names(call[[2]]), TRUE))
    is_compared <- function(test) {
      is.call(test) && deparse(test[[1]])[1] %in% c("==", "!=", "<", ">", "<=", ">=", "%in%", "(", "!") &&
        (has_parameter(test) || is_compared(test[[2]]))
    }
    tests <- c(lapply(find_calls(c("if", "while", "&&", "||")), `[[`, 2), lapply(find_calls(c("&&", "||")), `[[`, 3))
    !is_rebound && (any(vapply(tests, is_compared, TRUE)) || any(vapply(find_calls("switch"), has_parameter, TRUE)))
  }
  # Returns `default` if it is a constant scalar or a choice. Otherwise returns NULL, and R evaluates it in each run.
  find_constant <- function(parameter, default) {
    if (any(all.vars(default) %in% setdiff(names(formals(model)), parameter))) return(NULL)
    set.seed(1)
    random_state <- get(".Random.seed", globalenv())
    value <- tryCatch(eval(default, environment(model)), error = function(error) {
      stop("the parameter ", parameter, " needs a default: ", conditionMessage(error), call. = FALSE)
    })
    is_constant <- typeof(value) %in% c("logical", "integer", "double", "character") && !anyNA(value) &&
      is.null(attributes(value)) && identical(random_state, get(".Random.seed", globalenv())) &&
      (length(value) == 1 || length(value) > 1 && is_used_as_scalar(parameter))
    if (is_constant) value
  }
  declare_parameter <- function(parameter, default) {
    value <- find_constant(parameter, default)
    type <- switch(typeof(value), logical = "flag", integer = "integer", double = "real",
                   if (length(value) > 1) "choice" else "text")
    declaration <- if (parameter %in% files) {
      list(type = "file", default = if (is.null(value)) "" else value[1])
    } else if (is.null(value)) {
      list(default = deparse1(default), unset = deparse1(default))
    } else {
      c(list(type = type, default = if (type == "real") format_numbers(value[1], FALSE) else value[1]),
        if (length(value) > 1) list(choices = I(value)))
    }
    formatted_bounds <- lapply(bounds[[parameter]], format_numbers, FALSE)
    c(list(name = parameter), declaration,
      if (length(formatted_bounds) > 0) list(min = formatted_bounds[[1]], max = formatted_bounds[[2]]))
  }
  # Parses a vector that a job supplies as text, such as "c(1, 2)". The text can call only the listed constructors.
  parse_literal <- function(text) {
    if (is.character(text) && tolower(text) %in% c("true", "false")) return(as.logical(text))
    if (!is.character(text) || !grepl("^(c|list|rep|seq)\\(|^-?[0-9]+:[0-9]+$", text)) return(text)
    constructors <- list2env(mget(c("c", "list", "-", ":", "(", "rep", "seq"), baseenv()), parent = emptyenv())
    tryCatch(eval(str2lang(text), constructors), error = function(error) text)
  }
  find_versions <- function() {
    functions <- Filter(is.function, c(list(model), as.list(globalenv())))
    code <- unlist(lapply(functions[names(functions) != "lexsweep_model"], deparse))
    referenced_packages <- regmatches(code, gregexpr("[[:alnum:].]+(?=::)|(library|require)\\(\"?\\K[[:alnum:].]+", code, perl = TRUE))
    paths <- find.package(unique(c(loadedNamespaces(), unlist(referenced_packages))), quiet = TRUE)
    fields <- lapply(file.path(paths, "DESCRIPTION"), function(path) read.dcf(path, c("Package", "Version", "Priority"))[1, ])
    fields <- Filter(function(field) !identical(field[["Priority"]], "base"), fields)
    c(list(R = as.character(getRversion())),
      structure(lapply(fields, `[[`, "Version"), names = vapply(fields, `[[`, "", "Package")))
  }

  # Returns each non-text column of `frame` as an array indexed by the text columns.
  split_by_labels <- function(frame) {
    if (is.character(attr(frame, "row.names")) && nrow(frame) > 1 && all(vapply(frame, mode, "") != "character") &&
        !any(vapply(frame, is.factor, TRUE))) frame <- cbind(row = rownames(frame), frame)
    names(frame)[tolower(names(frame)) == tolower(step)] <- paste0(step, "_value")
    is_label <- vapply(frame, function(column) is.character(column) || is.factor(column), TRUE)
    if (!any(is_label)) return(as.list(frame))
    if (anyDuplicated(frame[is_label])) stop("rows of the data frame have the same ", toString(names(frame)[is_label]))
    labels <- lapply(frame[is_label], function(column) factor(column, unique(column), exclude = NULL))
    lapply(frame[!is_label], function(column) tapply(column, labels, identity))
  }
  encode_measure <- function(measure, value) {
    if (is.null(value)) return(NULL)
    if (is.data.frame(value)) {
      columns <- split_by_labels(value)
      value <- if (all(vapply(value, function(column) is.numeric(column) || is.logical(column), TRUE))) as.matrix(value) else
        array(unlist(columns), c(dim(columns[[1]]), length(columns)),
              c(dimnames(columns[[1]]), structure(list(names(columns)), names = paste0(measure, "_column"))))
    }
    if (!is.numeric(value) && !is.logical(value)) stop("the measure '", measure, "' is not numeric")
    is_repeatable <- !measure %in% unrepeatable
    if (is.null(dim(value)) && (is.null(names(value)) || length(value) == 1)) {
      is_series <- length(value) != 1 || measure %in% series
      values <- format_numbers(value, is_series)
      return(if (is_repeatable) values else list(values = values, series = is_series, repeatable = FALSE))
    }
    is_count <- is.table(value)
    value <- as.array(value)
    dimensions <- lapply(seq_along(dim(value)), function(axis) {
      dimension_name <- names(dimnames(value))[axis]
      labels <- dimnames(value)[[axis]]
      if (anyNA(labels)) labels[is.na(labels)] <- "NA"
      default_suffix <- if (length(dim(value)) == 2) c("row", "column")[axis] else paste0("dim", axis)
      labels <- if (is.null(labels)) seq_len(dim(value)[axis]) else
        if (anyNA(suppressWarnings(as.numeric(labels)))) labels else as.numeric(labels)
      list(name = if (isTRUE(nzchar(dimension_name))) dimension_name else paste(measure, default_suffix, sep = "_"),
           labels = I(labels))
    })
    list(dimensions = dimensions, values = format_numbers(aperm(value)), count = is_count,
         repeatable = is_repeatable)
  }
  # `paths` are the request's checkpoint files. The state is saved with the random number generator's.
  make_checkpoint <- function(paths) {
    is_loaded <- FALSE
    load_state <- function(initial_state) {
      is_loaded <<- TRUE
      force(initial_state)  # it may draw random numbers
      if (is.null(paths$load)) return(initial_state)
      saved <- readRDS(paths$load)
      assign(".Random.seed", saved$random_state, globalenv())
      saved$state
    }
    save_state <- function(state) {
      if (!is_loaded) stop("call checkpoint$load before checkpoint$save")
      force(state)
      if (!file.exists(paths$due)) return(invisible())
      saveRDS(list(state = state, random_state = get(".Random.seed", globalenv())), paths$save, compress = FALSE)
      invisible(unlink(paths$due))
    }
    list(load = load_state, save = save_state)
  }
  handle_request <- function(run) {
    arguments <- run$parameters
    for (parameter in names(unset_texts)) {
      is_unset <- identical(arguments[[parameter]], unset_texts[[parameter]])
      arguments[[parameter]] <- if (!is_unset) parse_literal(arguments[[parameter]])
    }
    for (parameter in files) if (identical(arguments[[parameter]], "")) arguments[[parameter]] <- NULL
    set.seed(run$seed %% 2147483647)
    if ("seed" %in% names(formals(model))) arguments$seed <- run$seed %% 2147483647
    if (has_checkpoint) arguments$checkpoint <- make_checkpoint(run$checkpoint)
    calls <- NULL
    warning_texts <- character()
    record_warning <- function(warning) {
      if (getOption("warn") >= 2) return()  # the script has made warnings errors
      warning_texts <<- head(union(warning_texts, conditionMessage(warning)), 10)
      tryInvokeRestart("muffleWarning")
    }
    result <- tryCatch({
      measures <- withCallingHandlers(do.call("model", arguments), warning = record_warning,
                                      error = function(error) calls <<- sys.calls())
      if (is.data.frame(measures)) measures <- split_by_labels(measures)
      if (is.null(names(measures))) stop("the model must return a named list of measures")
      list(measures = Map(encode_measure, names(measures), as.list(measures)))
    }, error = function(error) {
      call_texts <- vapply(calls, function(call) deparse(call)[1], "")
      user_calls <- call_texts[cumsum(startsWith(call_texts, "model(")) > 0]
      list(error = paste(c(conditionMessage(error), head(user_calls, -2)), collapse = "\n  in "))
    })
    c(list(id = run$id), result, if (length(warning_texts) > 0) list(warnings = I(warning_texts)))
  }

  if (!is.list(bounds) || length(names(bounds)) != length(bounds)) {
    stop("bounds must be a named list, as in list(score = c(0, 1))", call. = FALSE)
  }
  defaults <- as.list(formals(model))
  defaults <- defaults[!names(defaults) %in% c("...", "seed")]
  has_checkpoint <- identical(defaults["checkpoint"], alist(checkpoint = ))
  if (has_checkpoint) defaults["checkpoint"] <- NULL
  declarations <- Map(declare_parameter, names(defaults), defaults)
  unset_texts <- Filter(Negate(is.null), lapply(declarations, `[[`, "unset"))
  measure_bounds <- lapply(bounds[!names(bounds) %in% names(defaults)], format_numbers)
  loadNamespace("jsonlite")
  send_message(list(name = name, version = version, step = step, versions = find_versions(),
            bounds = if (length(measure_bounds) > 0) measure_bounds,
            parameters = unname(declarations), prints = TRUE, checkpoints = has_checkpoint))
  input <- file("stdin", "r")
  while (length(line <- readLines(input, 1)) > 0) send_message(handle_request(jsonlite::parse_json(line)))
}
