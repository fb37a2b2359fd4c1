title: "spacy-kwcls"
description: >
  From a table of reports to an evaluated, packaged pipeline. With no settings it runs offline on a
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
  # A terminology file, or a folder of them.
  terms: "assets/demo/terms"
  config: "configs/cnn.cfg"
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
  all: [terms, convert, train, evaluate, package]
  reports: [terms, convert, train, evaluate, package]
  tcga: [tcga-table, tcga-train]

commands:
  - name: terms
    help: "Build the terminology folder."
    script:
      - "python -m spacy_kwcls terms '${vars.terms}' --output work/${vars.name}/terms"
    deps: ["${vars.terms}"]
    outputs: ["work/${vars.name}/terms"]

  - name: convert
    help: "Split the table into train, dev and test."
    script:
      - >-
        python -m spacy_kwcls convert '${vars.table}' --label ${vars.label} --text ${vars.text}
        --group '${vars.group}' --output work/${vars.name}/corpus
    deps: ["${vars.table}"]
    outputs: ["work/${vars.name}/corpus"]

  - name: train
    help: "Train the report classifier."
    script:
      - >-
        python -m spacy train '${vars.config}' --output work/${vars.name}/training
        --paths.train work/${vars.name}/corpus/train.spacy
        --paths.dev work/${vars.name}/corpus/dev.spacy --paths.terms work/${vars.name}/terms
    deps: ["${vars.config}", "work/${vars.name}/corpus", "work/${vars.name}/terms"]
    outputs: ["work/${vars.name}/training/model-best"]

  - name: evaluate
    help: "Score the report classifier on the test set."
    script:
      - >-
        python -m spacy_kwcls evaluate work/${vars.name}/training/model-best
        work/${vars.name}/corpus/test.spacy --output work/${vars.name}/${vars.name}_scores.json
    deps: ["work/${vars.name}/training/model-best", "work/${vars.name}/corpus/test.spacy"]
    outputs: ["work/${vars.name}/${vars.name}_scores.json"]

  - name: package
    help: "Make the report classifier a folder that pip installs."
    script:
      # Building an archive would fetch setuptools.
      - >-
        python -m spacy package work/${vars.name}/training/model-best work
        --name ${vars.name} --version ${vars.version} --build none --force
    deps: ["work/${vars.name}/training/model-best"]
    outputs: ["work/en_${vars.name}-${vars.version}"]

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
        python -m spacy project run reports . --vars.name tcga --vars.table work/tcga/reports.jsonl
        --vars.terms assets/tcga/terms --vars.group id --vars.label '${vars.label}'
        --vars.config '${vars.config}'
    deps: ["work/tcga/reports.jsonl", "assets/tcga/terms"]
    outputs_no_cache: ["work/tcga/training/model-best"]
    no_skip: true
