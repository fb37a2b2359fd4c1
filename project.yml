title: "spacy-kwcls"
description: >
  From a table of reports to evaluated, packaged pipelines. With no settings it runs offline on a
  synthetic demo, whose scores say nothing about real reports. For your own data:
  `spacy project run all . --vars.name mine --vars.table reports.csv --vars.terms my-terms`.

vars:
  # Names the folder under work/, and the package.
  name: "synthetic_demo"
  table: "assets/demo/reports.csv"
  # Several go as in: --vars.label "site --label histology". Write a space in a name as _.
  label: "histology"
  text: "text"
  # The patient column, if there is one.
  group: ""
  # A terminology file, a folder of them, or a folder that `kwcls terms` built.
  terms: "assets/demo/terms"
  config: "configs/default.cfg"
  # The report classifier's GPU, or -1 for the CPU.
  gpu_id: -1
  # Labelled clauses, in a `text` column, for the clause pipeline.
  clauses: "assets/demo/clauses.csv"
  clause_label: "label"
  clause_group: ""
  # A table of figure captions, if there is one.
  captions: ""
  # The class that means cancer, if its name does not say so.
  positive: ""
  version: "0.1.0"

assets:
  - dest: "assets/tcga/TCGA_Reports.csv.zip"
    url: "https://raw.githubusercontent.com/jkefeli/tcga-path-reports/main/TCGA_Reports.csv.zip"
    description: "TCGA-Reports (Kefeli and Tatonetti, 2024)"
    extra: true
  - dest: "assets/tcga/clinical_PANCAN_patient_with_followup.tsv"
    url: "https://api.gdc.cancer.gov/data/0fc78496-818b-4896-bd83-52db1f533c5c"
    description: "The PanCanAtlas clinical table, with each patient's ICD-O-3 codes"
    extra: true
  - dest: "assets/tcga/terms/ICD-O-3.1-NCIt_Topography_Mapping.txt"
    url: "https://evs.nci.nih.gov/ftp1/NCI_Thesaurus/Mappings/ICD-O-3_Mappings/ICD-O-3.1-NCIt_Topography_Mapping.txt"
    description: "NCI's map from ICD-O-3 sites to concepts"
    extra: true
  - dest: "assets/tcga/terms/ICD-O-3.1-NCIt_Morphology_Mapping.txt"
    url: "https://evs.nci.nih.gov/ftp1/NCI_Thesaurus/Mappings/ICD-O-3_Mappings/ICD-O-3.1-NCIt_Morphology_Mapping.txt"
    description: "NCI's map from ICD-O-3 histologies to concepts"
    extra: true
  - dest: "assets/tcga/terms/Neoplasm_Core.csv"
    url: "https://evs.nci.nih.gov/ftp1/NCI_Thesaurus/Neoplasm/Neoplasm_Core.csv"
    description: "NCI's synonyms for neoplasms"
    extra: true

workflows:
  all: [builtin, terms, convert, train, evaluate, package, clause-convert, clause-train, clause-evaluate, clause-package, sample]
  reports: [terms, convert, train, evaluate, package]
  clauses: [terms, clause-convert, clause-train, clause-evaluate, clause-package]
  tcga: [tcga-table, tcga-train]

# Quotes keep a path with spaces whole. scripts/unquote.py removes them on Windows.
commands:
  - name: builtin
    help: "Screen and code a few made-up reports, with no training."
    script:
      - >-
        python -m spacy_kwcls predict builtin:pathology assets/demo/pathology.csv
        --output work/${vars.name}/builtin_codes.csv
    deps: ["assets/demo/pathology.csv"]
    outputs: ["work/${vars.name}/builtin_codes.csv"]
    no_skip: true

  - name: terms
    help: "Build the terminology folder."
    script:
      - "python -m scripts.unquote spacy_kwcls terms '${vars.terms}' --output work/${vars.name}/terms"
    deps: ["${vars.terms}"]
    outputs: ["work/${vars.name}/terms"]

  - name: convert
    help: "Split the table into train, dev and test."
    script:
      - >-
        python -m scripts.unquote spacy_kwcls convert '${vars.table}' --label ${vars.label} --text ${vars.text}
        --group '${vars.group}' --output work/${vars.name}/corpus
    deps: ["${vars.table}"]
    outputs: ["work/${vars.name}/corpus"]

  - name: train
    help: "Train the report classifier."
    script:
      - >-
        python -m scripts.unquote spacy train '${vars.config}' --output work/${vars.name}/training
        --paths.train work/${vars.name}/corpus/train.spacy
        --paths.dev work/${vars.name}/corpus/dev.spacy --paths.terms work/${vars.name}/terms
        --gpu-id ${vars.gpu_id}
    deps: ["${vars.config}", "work/${vars.name}/corpus", "work/${vars.name}/terms"]
    outputs: ["work/${vars.name}/training/model-best"]

  - name: evaluate
    help: "Score the report classifier on the test set."
    script:
      - >-
        python -m spacy_kwcls evaluate work/${vars.name}/training/model-best
        work/${vars.name}/corpus/test.spacy --output work/${vars.name}/${vars.name}_scores.json
        --report work/${vars.name}/report.html --gpu-id ${vars.gpu_id}
    deps: ["work/${vars.name}/training/model-best", "work/${vars.name}/corpus/test.spacy"]
    outputs: ["work/${vars.name}/${vars.name}_scores.json", "work/${vars.name}/report.html"]

  - name: package
    help: "Make the report classifier a folder that pip installs."
    script:
      # Building an archive would fetch setuptools.
      - >-
        python -m spacy package work/${vars.name}/training/model-best work
        --name ${vars.name} --version ${vars.version} --build none --force
    deps: ["work/${vars.name}/training/model-best"]
    outputs: ["work/en_${vars.name}-${vars.version}"]

  - name: clause-convert
    help: "Split the clauses into train and test."
    script:
      - >-
        python -m scripts.unquote spacy_kwcls convert '${vars.clauses}' --label ${vars.clause_label}
        --group '${vars.clause_group}' --dev-share 0 --output work/${vars.name}/clauses
    deps: ["${vars.clauses}"]
    outputs: ["work/${vars.name}/clauses"]

  - name: clause-train
    help: "Train the clause classifier."
    script:
      - >-
        python -m scripts.unquote spacy_kwcls train work/${vars.name}/clauses/train.spacy --config configs/clauses.cfg
        --label ${vars.clause_label} --terms work/${vars.name}/terms --captions '${vars.captions}'
        --positive '${vars.positive}' --output work/${vars.name}/clause-model
    deps: ["configs/clauses.cfg", "work/${vars.name}/clauses", "work/${vars.name}/terms"]
    outputs: ["work/${vars.name}/clause-model"]
    # The captions are optional, so they can't be a dependency.
    no_skip: true

  - name: clause-evaluate
    help: "Score the clause classifier on the test set."
    script:
      - >-
        python -m spacy_kwcls evaluate work/${vars.name}/clause-model
        work/${vars.name}/clauses/test.spacy --output work/${vars.name}/${vars.name}_clause_scores.json
        --report work/${vars.name}/clause-report.html
    deps: ["work/${vars.name}/clause-model", "work/${vars.name}/clauses/test.spacy"]
    outputs:
      - "work/${vars.name}/${vars.name}_clause_scores.json"
      - "work/${vars.name}/clause-report.html"

  - name: clause-package
    help: "Make the clause classifier a folder that pip installs."
    script:
      - >-
        python -m spacy package work/${vars.name}/clause-model work
        --name ${vars.name}_clauses --version ${vars.version} --build none --force
    deps: ["work/${vars.name}/clause-model"]
    outputs: ["work/en_${vars.name}_clauses-${vars.version}"]

  - name: sample
    help: "Show a prediction of each pipeline, and where the reports are."
    script:
      - "python -m scripts.show_sample work/${vars.name}"
    deps: ["work/${vars.name}/training/model-best", "work/${vars.name}/clause-model"]
    no_skip: true

  - name: tcga-table
    help: "Join the TCGA reports to their codes. First run `spacy project assets --extra`."
    script:
      - >-
        python -m scripts.prepare_tcga assets/tcga/TCGA_Reports.csv.zip
        assets/tcga/clinical_PANCAN_patient_with_followup.tsv work/tcga/reports.jsonl
    deps:
      - "assets/tcga/TCGA_Reports.csv.zip"
      - "assets/tcga/clinical_PANCAN_patient_with_followup.tsv"
    outputs: ["work/tcga/reports.jsonl"]

  - name: tcga-train
    help: "Run the report steps on TCGA."
    script:
      - >-
        python -m scripts.unquote spacy project run reports . --vars.name tcga --vars.table work/tcga/reports.jsonl
        --vars.terms assets/tcga/terms --vars.group id --vars.label '${vars.label}'
        --vars.config '${vars.config}' --vars.gpu_id=${vars.gpu_id}
    deps: ["work/tcga/reports.jsonl", "assets/tcga/terms"]
    outputs_no_cache: ["work/tcga/training/model-best"]
    no_skip: true
