from tools.stubs.files import TYPED_FOLDER, stub_files

for name, text in stub_files().items():
    (TYPED_FOLDER / name).write_text(text, encoding="utf-8")
