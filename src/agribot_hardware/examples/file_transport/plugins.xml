<library path="file_transport">
  <class name="file_transport/FileTransport" type="FileTransport"
         base_class_type="agribot_hardware::Transport">
    <description>A valve and a sensor behind two files.</description>
  </class>
</library>
