# Written by `tfnative stubs`.
import tfnative as _tfn

_schema = _tfn.schemas.load(
    b'\n\xfa\x05\n\x0cscenes.proto\x12\x06store'
    b'd\x1a\x1fgoogle/protobuf/times'
    b'tamp.proto\x1a&tensorflow/c'
    b'ore/framework/tensor.pro'
    b'to"\xf9\x04\n\x05Scene\x12\x12\n\x04name\x18\x01 \x02'
    b'(\tR\x04name\x12-\n\x05image\x18\x02 \x01(\x0b2'
    b'\x17.tensorflow.TensorProto'
    b'R\x05image\x12\x12\n\x04jpeg\x18\x03 \x01(\x0cR\x04j'
    b'peg\x12\x14\n\x05tiles\x18\x04 \x03(\x0cR\x05tile'
    b"s\x12'\n\x05boxes\x18\x05 \x03(\x0b2\x11.store"
    b'd.Scene.BoxR\x05boxes\x12.\n\x05na'
    b'med\x18\x06 \x03(\x0b2\x18.stored.Scene'
    b'.NamedEntryR\x05named\x12,\n\x06ca'
    b'mera\x18\x07 \x01(\x0e2\x0e.stored.Came'
    b'ra:\x04REARR\x06camera\x120\n\x05take'
    b'n\x18\x08 \x01(\x0b2\x1a.google.protobu'
    b'f.TimestampR\x05taken\x12\x1c\n\x08di'
    b'stance\x18\t \x01(\x01H\x00R\x08distance'
    b'\x12%\n\runknown_depth\x18\n \x01(\tH'
    b'\x00R\x0cunknownDepth\x12\x1a\n\x08posit'
    b'ion\x18\x0b \x01(\x12R\x08position\x12\x14\n\x05c'
    b'lass\x18\x0c \x01(\tR\x05class\x12&\n\x04not'
    b'e\x18\r \x01(\n2\x12.stored.Scene.N'
    b'oteR\x04note\x1a9\n\x03Box\x12\x1c\n\x07corn'
    b'ers\x18\x01 \x03(\x02B\x02\x10\x01R\x07corners\x12\x14'
    b'\n\x05label\x18\x02 \x01(\tR\x05label\x1aK\n\n'
    b'NamedEntry\x12\x10\n\x03key\x18\x01 \x01(\tR'
    b"\x03key\x12'\n\x05value\x18\x02 \x01(\x0b2\x11.st"
    b'ored.Scene.BoxR\x05value:\x028'
    b'\x01\x1a\x1a\n\x04Note\x12\x12\n\x04text\x18\x0e \x01(\tR'
    b'\x04textB\x07\n\x05depth*\x1d\n\x06Camera'
    b'\x12\t\n\x05FRONT\x10\x01\x12\x08\n\x04REAR\x10\x02'
)
Camera = _schema.enum_class('stored.Camera')
FRONT = Camera.FRONT
REAR = Camera.REAR
Scene = _schema.message_class('stored.Scene')
Timestamp = _schema.message_class('google.protobuf.Timestamp')
